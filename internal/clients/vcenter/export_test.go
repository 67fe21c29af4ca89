package vcenter

import "time"

// SetBusyTimeout spares a test the minutes.
func (c *Client) SetBusyTimeout(limit time.Duration) { c.busyTimeout = limit }
