package awsinfra

// AfterRecovery takes every resource that state lacks for a possible orphan, since another state may have made it.
func (r Recorded) AfterRecovery() Recorded {
	r.hasRun = true
	return r
}
