// Prints its own idea of its stack, and waits there in a system call.
package main

import (
	"runtime"
	"syscall"
)

//go:noinline
func inner() {
	pcs := make([]uintptr, 9)
	line, frames := "", runtime.CallersFrames(pcs[:runtime.Callers(1, pcs)])
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		line += ";" + frame.Function
	}
	syscall.Write(1, []byte(line+"\n"))
	for {
		syscall.Nanosleep(&syscall.Timespec{Sec: 100}, nil)
	}
}

func middle() { inner() }

//go:noinline
func outer() { middle() }

func main() { outer() }
