package f5

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"

	"github.com/slipway/slipway/internal/clients/wait"
	"github.com/slipway/slipway/internal/config/spec"
)

const as3 = "/mgmt/shared/appsvcs"

// absent tells AS3's 404 for a tenant from the BIG-IP's 404 for an AS3 that is not running.
var absent = regexp.MustCompile(`not found in declaration|declaration in specified path not found|no stored declarations`)

func (c *Client) tenantPath() string { return as3 + "/declare/" + c.settings.Tenant }

// read returns the cluster's tenant. It is the only way to one, so no caller can miss the check of its mark.
func (c *Client) read(ctx context.Context) (stored, error) {
	a, err := c.rest.do(ctx, http.MethodGet, c.tenantPath(), nil)
	switch {
	case err != nil:
		return nil, err
	case a.status == http.StatusNoContent, a.status == http.StatusNotFound && absent.MatchString(a.result().Message):
		return nil, nil
	case a.status != http.StatusOK:
		return nil, a.failure()
	}
	var declaration map[string]json.RawMessage
	if err := json.Unmarshal(a.body, &declaration); err != nil {
		return nil, fmt.Errorf("reading the declaration: %w", err)
	}
	current := stored(declaration[c.settings.Tenant])
	if current == nil {
		return nil, errors.New("AS3 answered with a declaration that lacks the tenant")
	}
	if c.clusterID == "" || current.label() != c.clusterID {
		return nil, wait.Final(spec.Problem{
			Field:   "endpoint.f5.tenant",
			Message: fmt.Sprintf("%s has a tenant %s that is not this cluster's", c.settings.Server, c.settings.Tenant),
			Remedy:  "choose another name, or delete that tenant if nothing uses it",
		})
	}
	return current, nil
}

// write is one request that changes the tenant.
type write struct {
	method string
	body   []byte
}

// change carries out what plan makes of the stored tenant, which is nil for nothing. Whenever a write's
// outcome is unknown or AS3 was busy, it starts again from the read.
func (c *Client) change(ctx context.Context, plan func(stored) (*write, error)) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	var taskID string
	return c.retry(ctx, func(ctx context.Context) error {
		if taskID == "" {
			if err := c.settled(ctx); err != nil {
				return err
			}
			current, err := c.read(ctx)
			if err != nil {
				return err
			}
			w, err := plan(current)
			if err != nil || w == nil {
				return wait.Final(err)
			}
			taskID, err = c.submit(ctx, *w)
			if err != nil {
				return err
			}
		}
		err := c.outcome(ctx, taskID)
		if errors.Is(err, errDropped) {
			taskID = ""
		}
		return err
	})
}

func (c *Client) retry(ctx context.Context, attempt func(context.Context) error) error {
	err := wait.For(ctx, c.settings.Timeout.Std(), attempt)
	if err == nil {
		return nil
	}
	if errors.Is(err, wait.ErrTimeout) {
		err = fmt.Errorf("%w; if the BIG-IP is only slow, increase endpoint.f5.timeout", err)
	}
	return fmt.Errorf("tenant %s on %s: %w", c.settings.Tenant, c.settings.Server, err)
}

type task struct {
	ID      string   `json:"id"`
	Results []result `json:"results"`
}

var errDropped = errors.New("AS3 dropped the task")

func (r result) running() bool { return r.Code == 0 && !r.cancelled() }

// cancelled is what a restart of AS3 makes of a running task.
func (r result) cancelled() bool { return r.Message == "task cancelled" }

// settled fails while a declaration of this tenant is under way, as after a killed run or a lost answer.
// Until it ends, a read shows the tenant as it was before.
func (c *Client) settled(ctx context.Context) error {
	var tasks struct {
		Items []task `json:"items"`
	}
	a, err := c.rest.do(ctx, http.MethodGet, as3+"/task", nil)
	if err != nil {
		return err
	} else if a.status != http.StatusOK {
		return a.failure()
	}
	// Others' tasks can hold fields of other types, and those are skipped.
	err = json.Unmarshal(a.body, &tasks)
	if _, skipped := errors.AsType[*json.UnmarshalTypeError](err); err != nil && !skipped {
		return fmt.Errorf("reading the tasks: %w", err)
	}
	for _, t := range tasks.Items {
		if slices.ContainsFunc(t.Results, func(r result) bool { return r.running() && r.DeclarationID == c.declarationID() }) {
			return fmt.Errorf("the earlier task %s is still in progress", t.ID)
		}
	}
	return nil
}

func (c *Client) submit(ctx context.Context, w write) (taskID string, err error) {
	a, err := c.rest.do(ctx, w.method, c.tenantPath()+"?async=true", w.body)
	if err != nil {
		return "", err
	} else if a.status != http.StatusAccepted {
		return "", a.failure()
	}
	var t task
	if json.Unmarshal(a.body, &t) != nil || t.ID == "" {
		return "", errors.New("AS3 accepted the request without naming a task")
	}
	return t.ID, nil
}

// outcome is nil once the task has succeeded for this tenant.
func (c *Client) outcome(ctx context.Context, taskID string) error {
	a, err := c.rest.do(ctx, http.MethodGet, as3+"/task/"+url.PathEscape(taskID), nil)
	switch {
	case err != nil:
		return err
	case a.status == http.StatusNotFound:
		return fmt.Errorf("%w: %s", errDropped, a.result())
	case a.status != http.StatusOK:
		return a.failure()
	}
	var t task
	if err := json.Unmarshal(a.body, &t); err != nil {
		return fmt.Errorf("reading the task %s: %w", taskID, err)
	}
	for _, r := range t.Results {
		switch {
		case r.running():
			return fmt.Errorf("the task %s is still in progress", taskID)
		case r.cancelled(), r.Code == http.StatusServiceUnavailable:
			return fmt.Errorf("%w: %s", errDropped, r)
		case r.Code >= http.StatusMultipleChoices:
			return wait.Final(fmt.Errorf("AS3 failed: %s", r))
		}
	}
	if !slices.ContainsFunc(t.Results, func(r result) bool { return r.Tenant == c.settings.Tenant }) {
		return fmt.Errorf("%w: it ended without a result for the tenant", errDropped)
	}
	return nil
}
