package lifecycle

// ConcurrentChanges is the product's limit.
var ConcurrentChanges = concurrentChanges

// SetConcurrentChanges must not be called while a test runs in parallel.
func SetConcurrentChanges(n int) { concurrentChanges = n }

// The model's world takes one call at a time, and a seed must give the same order of calls.
func init() { concurrentChanges = 1 }
