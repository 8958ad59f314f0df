// Sorts, allocates and waits in several goroutines, so that the collector and the scheduler get time too.
package main

import (
	"sort"
	"strconv"
	"time"
)

func sortWords(round int) int {
	words := make([]string, 0, 16)
	for i := 0; i < 5000; i++ {
		words = append(words, strconv.Itoa(i*round%7919))
	}
	sort.Strings(words)
	return len(words)
}

func main() {
	const workers = 3
	done := make(chan int)
	for i := 0; i < workers; i++ {
		go func() {
			total := 0
			for round := 1; round <= 500; round++ {
				total += sortWords(round)
				time.Sleep(50 * time.Microsecond)
			}
			done <- total
		}()
	}
	for i := 0; i < workers; i++ {
		println(<-done)
	}
}
