// Waits in a system call, below two functions of its own.
package main

import "syscall"

//go:noinline
func inner() {
	syscall.Write(1, []byte("ready\n"))
	for {
		syscall.Nanosleep(&syscall.Timespec{Sec: 100}, nil)
	}
}

//go:noinline
func outer() { inner() }

func main() { outer() }
