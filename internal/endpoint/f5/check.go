package f5

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/slipway/slipway/internal/clients/wait"
	"github.com/slipway/slipway/internal/config/spec"
)

// checkTimeout keeps a mistyped server from holding up a preview.
const checkTimeout = 30 * time.Second

// Check changes nothing. It tells whether the login works, AS3 will do, and the tenant is free or this
// cluster's. Its error is a spec.Problem, unless the context was cancelled.
func (c *Client) Check(ctx context.Context) error {
	err := wait.For(ctx, min(checkTimeout, c.settings.Timeout.Std()), func(ctx context.Context) error {
		if err := c.checkVersion(ctx); err != nil {
			return err
		}
		current, err := c.read(ctx)
		if err != nil || current != nil {
			return err
		}
		return c.checkPartition(ctx)
	})
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	if problem, ok := errors.AsType[spec.Problem](err); ok {
		return problem
	}
	return spec.Problem{
		Field:   "endpoint.f5.server",
		Message: fmt.Sprintf("cannot use %s: %v", c.settings.Server, err),
		Remedy:  "check that this is the BIG-IP's management address, and that it can be reached from here",
	}
}

func (c *Client) checkVersion(ctx context.Context) error {
	refuse := func(message string) error {
		return wait.Final(spec.Problem{
			Field:   "endpoint.f5.server",
			Message: c.settings.Server + " " + message,
			Remedy:  "install the AS3 extension (f5-appsvcs), " + schemaVersion + " or later",
		})
	}
	a, err := c.rest.do(ctx, http.MethodGet, as3+"/info", nil)
	switch {
	case err != nil:
		return err
	case a.status == http.StatusNotFound:
		return refuse("is not running AS3")
	case a.status != http.StatusOK:
		return a.failure()
	}
	var info struct {
		Version string `json:"version"`
	}
	if json.Unmarshal(a.body, &info) != nil || info.Version == "" {
		return refuse("does not tell its version of AS3")
	}
	if slices.Compare(numbers(info.Version), numbers(schemaVersion)) < 0 {
		return refuse("has AS3 " + info.Version + ", which is too old")
	}
	return nil
}

func numbers(version string) []int {
	var all []int
	for part := range strings.SplitSeq(version, ".") {
		n, _ := strconv.Atoi(part)
		all = append(all, n)
	}
	return all
}

// checkPartition refuses a partition that was made without AS3, which would take it over with all it holds.
func (c *Client) checkPartition(ctx context.Context) error {
	a, err := c.rest.do(ctx, http.MethodGet, "/mgmt/tm/auth/partition/"+c.settings.Tenant, nil)
	switch {
	case err != nil || a.status == http.StatusNotFound:
		return err
	case a.status != http.StatusOK:
		return a.failure()
	}
	// It may be the work of a killed run's first declaration, which is stored only when it ends.
	if err := c.settled(ctx); err != nil {
		return err
	}
	if current, err := c.read(ctx); err != nil || current != nil {
		return err
	}
	return wait.Final(spec.Problem{
		Field:   "endpoint.f5.tenant",
		Message: fmt.Sprintf("%s has a partition %s that AS3 does not manage, and would overwrite", c.settings.Server, c.settings.Tenant),
		Remedy:  "choose another name, or delete that partition if nothing uses it",
	})
}
