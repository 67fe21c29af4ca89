package vcenter

import "time"

// SetBusyPatience spares a test the minutes.
func (c *Client) SetBusyPatience(limit time.Duration) { c.busyTimeout = limit }
