// Prints its own stack as Go sees it: "function file:line" for each call, innermost first. Before each frame comes its
// distance from main.main. It imports little, because every kind of link compiles the imports afresh.
package main

import "runtime"

var pcs [32]uintptr
var count int

//go:noinline
func capture() { count = runtime.Callers(2, pcs[:]) }

func inner() { capture() }

func middle() { inner() }

type cart struct{}

//go:noinline
func (c *cart) total() { middle() }

func main() {
	here, _, _, _ := runtime.Caller(0)
	new(cart).total()
	frames := runtime.CallersFrames(pcs[:count])
	for first, more := true, true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		if first {
			println("at", int(frame.PC-runtime.FuncForPC(here).Entry()))
		}
		// Only a function that owns its stack frame has a Func.
		first = frame.Func != nil
		print(frame.Function, " ", frame.File, ":", frame.Line, "\n")
	}
}
