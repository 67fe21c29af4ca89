//go:build linux

package control

import (
	"errors"

	"github.com/slipway/slipway/tests/lab/internal/cloud"
)

// StartAWS starts AWS with moto's command line, unless it runs.
func (l *Lab) StartAWS(moto []string, _ *None) error {
	l.starting.Lock()
	defer l.starting.Unlock()
	if l.cloud.Load() != nil {
		return nil
	}
	c, err := cloud.Start(l.dir, l.segment, moto)
	l.cloud.Store(c)
	return err
}

// HasAWS tells whether AWS runs.
func (l *Lab) HasAWS(_ None, has *bool) error {
	*has = l.cloud.Load() != nil
	return nil
}

// AWSSite returns the seed's IDs.
func (l *Lab) AWSSite(_ None, site *cloud.Site) error {
	return l.withAWS(func(c *cloud.Cloud) error { *site = c.Site; return nil })
}

// AWSResources lists what AWS holds beyond the seed.
func (l *Lab) AWSResources(_ None, resources *[]cloud.Resource) error {
	return l.withAWS(func(c *cloud.Cloud) (err error) { *resources, err = c.Resources(); return })
}

// AWSCalls lists the distinct API calls so far.
func (l *Lab) AWSCalls(_ None, calls *[]string) error {
	return l.withAWS(func(c *cloud.Cloud) error { *calls = c.Calls(); return nil })
}

func (l *Lab) withAWS(f func(*cloud.Cloud) error) error {
	c := l.cloud.Load()
	if c == nil {
		return errors.New(`the lab has no AWS: start it with "lab up --aws"`)
	}
	return f(c)
}
