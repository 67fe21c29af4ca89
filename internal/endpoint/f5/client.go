package f5

import (
	"cmp"
	"fmt"
	"net/netip"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/endpoint/balancer"
)

// The variables that stand in for endpoint.f5.user and endpoint.f5.password.
const (
	UserVariable     = "BIGIP_USER"
	PasswordVariable = "BIGIP_PASSWORD"
)

// Client is a balancer.Balancer for the control plane's pool.
type Client struct {
	settings  spec.F5
	virtual   netip.AddrPort
	clusterID string
	rest      *rest
	// writing covers a change from its read to the end of its task.
	writing sync.Mutex
}

var _ balancer.Balancer = (*Client)(nil)

var (
	// In a URL, commas, slashes, dots and stars could address other tenants. AS3 keeps a final hyphen for itself.
	tenantName = regexp.MustCompile(`^[A-Za-z]([0-9A-Za-z_-]{0,188}[0-9A-Za-z_])?$`)
	// A tenant's name is a key of the declaration, beside these.
	reservedNames = []string{"common", "class", "constants", "controls", "id", "label", "remark", "schemaversion", "scratch", "target", "updatemode"}
)

// New makes no request. The cluster's ID may be empty before there is one, and then the client owns no tenant.
func New(endpoint spec.Endpoint, clusterID string) (*Client, error) {
	if endpoint.F5 == nil {
		return nil, spec.Problem{Field: "endpoint.f5", Message: "is missing", Remedy: "name the BIG-IP in endpoint.f5.server"}
	}
	settings := *endpoint.F5
	settings.User = cmp.Or(settings.User, os.Getenv(UserVariable))
	settings.Password = cmp.Or(settings.Password, spec.Text(os.Getenv(PasswordVariable)))

	var problems spec.Problems
	if settings.User == "" {
		problems.Add("endpoint.f5.user", "is missing", "set it, or the variable "+UserVariable)
	}
	if settings.Password == "" {
		problems.Add("endpoint.f5.password", "is missing", "set it as a secret, or set the variable "+PasswordVariable)
	}
	if !tenantName.MatchString(settings.Tenant) || slices.Contains(reservedNames, strings.ToLower(settings.Tenant)) {
		problems.Add("endpoint.f5.tenant", fmt.Sprintf("%q cannot be a cluster's tenant", settings.Tenant),
			"use a letter and then letters, digits, underscores or inner hyphens, and neither Common nor a keyword of AS3")
	}
	host, err := netip.ParseAddr(endpoint.Host)
	if err != nil {
		problems.Add("endpoint.host", fmt.Sprintf("%q is not an address", endpoint.Host), "give the virtual server's address")
	}
	trust, err := trustOf(settings)
	if err != nil {
		problems.AddError("endpoint.f5.ca", err)
	}
	if len(problems) == 1 {
		return nil, problems[0]
	} else if len(problems) > 1 {
		return nil, problems
	}
	return &Client{
		settings:  settings,
		virtual:   netip.AddrPortFrom(host, uint16(endpoint.Port)),
		clusterID: clusterID,
		rest:      newREST(settings, trust),
	}, nil
}
