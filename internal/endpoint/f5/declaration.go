package f5

import (
	"bytes"
	"encoding/json"
	"net/netip"
	"reflect"
	"slices"

	"github.com/slipway/slipway/internal/config/spec"
)

// schemaVersion is also the oldest AS3 that will do.
const schemaVersion = "3.36.0"

// idleSeconds outlasts the longest watch, of an hour, and lets a silent exec or port forward live for four.
const idleSeconds = 4 * 60 * 60

type tenant struct {
	Class string `json:"class"`
	// Label is the cluster's ID.
	Label       string      `json:"label,omitempty"`
	Remark      string      `json:"remark,omitempty"`
	Application application `json:"kubernetes,omitzero"`
}

type application struct {
	Class    string  `json:"class"`
	Template string  `json:"template"`
	Service  service `json:"api"`
	Profile  profile `json:"long_lived"`
	Pool     pool    `json:"control_plane"`
	Monitor  monitor `json:"readyz"`
}

type pointer struct {
	Use string `json:"use"`
}

type service struct {
	Class         string       `json:"class"`
	Layer4        string       `json:"layer4"`
	Addresses     []netip.Addr `json:"virtualAddresses"`
	Port          uint16       `json:"virtualPort"`
	TranslatePort bool         `json:"translateServerPort"`
	SNAT          string       `json:"snat"`
	Persistence   []string     `json:"persistenceMethods"`
	Profile       pointer      `json:"profileL4"`
	Pool          string       `json:"pool"`
}

type profile struct {
	Class       string `json:"class"`
	IdleTimeout int    `json:"idleTimeout"`
}

type pool struct {
	Class      string    `json:"class"`
	Mode       string    `json:"loadBalancingMode"`
	DownAction string    `json:"serviceDownAction"`
	Monitors   []pointer `json:"monitors"`
	Members    []member  `json:"members"`
}

type member struct {
	Port      int          `json:"servicePort"`
	Addresses []netip.Addr `json:"serverAddresses"`
}

type monitor struct {
	Class    string `json:"class"`
	Type     string `json:"monitorType"`
	Interval int    `json:"interval"`
	Timeout  int    `json:"timeout"`
	Send     string `json:"send"`
	Receive  string `json:"receive"`
}

func (c *Client) tenantWith(addresses []netip.Addr) *tenant {
	members := []member{}
	if len(addresses) > 0 {
		sorted := slices.SortedFunc(slices.Values(addresses), netip.Addr.Compare)
		members = append(members, member{spec.APIServerPort, slices.Compact(sorted)})
	}
	return &tenant{Class: "Tenant", Label: c.clusterID, Remark: "Slipway overwrites this tenant", Application: application{
		Class:    "Application",
		Template: "generic",
		Service: service{
			Class:         "Service_L4",
			Layer4:        "tcp",
			Addresses:     []netip.Addr{c.virtual.Addr()},
			Port:          c.virtual.Port(),
			TranslatePort: true,
			// The nodes are clients too, and a member on their subnet would answer them directly.
			SNAT:        "auto",
			Persistence: []string{},
			Profile:     pointer{"long_lived"},
			Pool:        "control_plane",
		},
		Profile: profile{Class: "L4_Profile", IdleTimeout: idleSeconds},
		// A reset sends clients to another member at once, where they would otherwise wait on a dead watch.
		Pool: pool{Class: "Pool", Mode: "round-robin", DownAction: "reset", Monitors: []pointer{{"readyz"}}, Members: members},
		Monitor: monitor{
			Class:    "Monitor",
			Type:     "https",
			Interval: 2,
			Timeout:  7,
			Send:     `GET /readyz HTTP/1.1\r\nHost: kubernetes\r\nConnection: close\r\n\r\n`,
			Receive:  "HTTP/1.1 200",
		},
	}}
}

func (c *Client) declarationID() string { return "slipway:" + c.settings.Tenant }

// request is the body of the POST that deploys a tenant.
func (c *Client) request(t *tenant) ([]byte, error) {
	id, err := json.Marshal(c.declarationID())
	if err != nil {
		return nil, err
	}
	body, err := json.Marshal(t)
	if err != nil {
		return nil, err
	}
	return json.Marshal(struct {
		Class       string                     `json:"class"`
		Action      string                     `json:"action"`
		SyncToGroup string                     `json:"syncToGroup,omitempty"`
		Declaration map[string]json.RawMessage `json:"declaration"`
	}{"AS3", "deploy", c.settings.SyncGroup, map[string]json.RawMessage{
		"class":         []byte(`"ADC"`),
		"schemaVersion": []byte(`"` + schemaVersion + `"`),
		"id":            id,
		// The other mode removes every tenant that the declaration leaves out.
		"updateMode":      []byte(`"selective"`),
		c.settings.Tenant: body,
	}})
}

// stored is a tenant as AS3 has it, which may be anything that its schema allows. It is nil if there is none.
type stored json.RawMessage

func (s stored) label() string {
	var t struct {
		Label string `json:"label"`
	}
	if json.Unmarshal(s, &t) != nil {
		return ""
	}
	return t.Label
}

// members reads nothing else, so that no edit of another setting hides them.
func (s stored) members() ([]netip.Addr, error) {
	if s == nil {
		return nil, nil
	}
	var t struct {
		Application struct {
			Pool struct {
				Members []member `json:"members"`
			} `json:"control_plane"`
		} `json:"kubernetes"`
	}
	err := json.Unmarshal(s, &t)
	var addresses []netip.Addr
	for _, m := range t.Application.Pool.Members {
		addresses = append(addresses, m.Addresses...)
	}
	return addresses, err
}

// is counts a setting that was added as a difference.
func (s stored) is(want *tenant) bool {
	var got struct {
		tenant
		// AS3 may add this.
		LockKey string `json:"optimisticLockKey"`
	}
	decoder := json.NewDecoder(bytes.NewReader(s))
	decoder.DisallowUnknownFields()
	return decoder.Decode(&got) == nil && reflect.DeepEqual(&got.tenant, want)
}
