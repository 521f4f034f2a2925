// Package prefetch asks the processor for memory ahead of its use.
//
// A server that sleeps between ticks wakes with cold caches, and then waits for each player's state in turn.
// Asking for a whole batch first lets those waits overlap. A request is only a hint: it reads nothing, and cannot fault.
package prefetch
