package components

import "time"

// No test's program pauses between two parts.
func init() { compositionDeadline, compositionPause = 3*time.Second, 300*time.Millisecond }
