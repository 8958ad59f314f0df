// Holds captures from C against runtime.Callers, and samples itself while it computes, allocates and calls C.
package main

// #include "capture.h"
import "C"

import (
	"os"
	"runtime"
	"time"
)

const maxFrames = 256

var failed bool
var sink []byte

func nameOf(pc uintptr) string {
	if function := runtime.FuncForPC(pc - 1); function != nil {
		return function.Name()
	}
	return "?"
}

// runtime.Callers leaves out wrappers and shows inlined calls, so only the frames of this file can be compared.
func ownFrames(pcs []uintptr) (own []uintptr) {
	for _, pc := range pcs {
		if name := nameOf(pc); len(name) > 8 && name[:8] == "main.own" {
			own = append(own, pc)
		}
	}
	return own
}

// Both stacks have the callers of this function. Ours must also have the C function that called back.
//
//go:noinline
func compare(what string, callbacks int) {
	theirs, ours := make([]uintptr, maxFrames), make([]uintptr, 0, maxFrames)
	theirs = theirs[:runtime.Callers(1, theirs)]
	stack := C.capture()
	for _, pc := range stack.pcs[:stack.count] {
		ours = append(ours, uintptr(pc))
	}
	wanted, got := ownFrames(theirs), ownFrames(ours)
	right := bool(stack.is_complete) && len(wanted) > 0 && len(got) == len(wanted) && int(stack.callbacks) == callbacks
	for i := 0; right && i < len(wanted); i++ {
		// Go adds 1 to the address of an instruction that faulted, and we flag it instead.
		right = got[i] == wanted[i] || (what == "a fault" && got[i]+1 == wanted[i])
	}
	if right && os.Getenv("VERBOSE") == "" {
		return
	}
	failed = failed || !right
	println(what, "right:", right, "complete:", stack.is_complete, "callbacks:", stack.callbacks)
	for _, pc := range ours {
		println("  ours", pc, nameOf(pc))
	}
	for _, pc := range theirs {
		println("  Go's", pc, nameOf(pc))
	}
}

//go:noinline
func ownRecursion(depth int, body func()) int {
	var room [64]int
	if depth == 0 {
		body()
		return 0
	}
	room[depth%64] = ownRecursion(depth-1, body)
	return room[0]
}

var inCallback func()

//export goCallback
func goCallback() { inCallback() }

//go:noinline
func ownCallThroughC(body func()) {
	inCallback = body
	C.call_back()
}

//go:noinline
func ownFault(pointer *int) int {
	defer func() {
		compare("a fault", 0)
		recover()
	}()
	return *pointer
}

//go:noinline
func ownCases() {
	ownRecursion(3, func() { compare("a call of C", 0) })
	ownCallThroughC(func() { ownRecursion(2, func() { compare("a callback", 1) }) })
	ownCallThroughC(func() { ownCallThroughC(func() { compare("a callback in a callback", 2) }) })
	// The frame pointer that C has saved then names a stack that is gone.
	ownCallThroughC(func() {
		ownRecursion(5000, func() {})
		runtime.GC()
		compare("a callback whose stack has moved", 1)
	})
	ownFault(nil)
	inCallback = func() { ownRecursion(2, func() { compare("a callback on a thread of C's", 1) }) }
	C.call_back_in_thread()
}

//go:noinline
func fibonacci(n int) int {
	if n < 2 {
		return n
	}
	return fibonacci(n-1) + fibonacci(n-2)
}

func work(done chan<- bool) {
	for C.samples() < 1000 {
		ownRecursion(200, func() { fibonacci(20) })
		for i := 0; i < 300; i++ {
			sink = make([]byte, 1000)
			time.Now()
		}
		C.spin()
		runtime.Gosched()
	}
	done <- true
}

func sample() {
	done := make(chan bool)
	C.start_sampling()
	for i := 0; i < 3; i++ {
		go work(done)
	}
	<-done
	<-done
	<-done
	C.stop_sampling()
	ends := map[string]int{}
	for i := 0; i < 1000; i++ {
		last := C.sample_at(C.int(i))
		name := nameOf(uintptr(last.pc) + 1)
		if !last.is_complete {
			name = "incomplete " + name
		}
		ends[name]++
	}
	for name, count := range ends {
		println(count, name)
	}
}

func main() {
	if len(os.Args) > 1 {
		sample()
		return
	}
	done := make(chan bool)
	go func() {
		ownCases()
		done <- true
	}()
	<-done
	if failed {
		os.Exit(1)
	}
}
