"""usage: stack_threads.py COUNT. Runs that many threads, which wait in several ways, until it is killed."""

import queue
import select
import sys
import threading
import time


def wait(kind: int, depth: int) -> None:
    if depth:
        sorted([0], key=lambda _: wait(kind, depth - 1))
    started.release()
    if kind == 0:
        time.sleep(600)
    elif kind == 1:
        select.select([], [], [], 600)
    else:
        queue.SimpleQueue().get(timeout=600)


started = threading.Semaphore(0)
threading.stack_size(1 << 18)
for number in range(1, int(sys.argv[1])):
    threading.Thread(target=wait, args=(number % 3, number % 4), daemon=True).start()
    started.acquire()
print("ready", flush=True)
time.sleep(600)
