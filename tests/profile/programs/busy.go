// Works for about 150 ms on a goroutine.
package main

import "syscall"

var sink uint64

func cpuTime() int64 {
	var usage syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return usage.Utime.Nano() + usage.Stime.Nano()
}

//go:noinline
func work() {
	for i := uint64(0); i < 1000000; i++ {
		sink = sink*3 + i
	}
}

func main() {
	for end := cpuTime() + 150000000; cpuTime() < end; {
		work()
	}
}
