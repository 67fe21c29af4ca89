package f5test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
)

type declaration struct {
	id string
	// complete removes every tenant that is left out.
	complete bool
	// tenants has nil for one to remove.
	tenants map[string]json.RawMessage
	mistake error
}

func removal(names []string) declaration {
	d := declaration{complete: names == nil, tenants: map[string]json.RawMessage{}}
	for _, name := range names {
		d.tenants[name] = nil
	}
	return d
}

type object map[string]json.RawMessage

// objectOf is empty for any other kind of value.
func objectOf(raw []byte) object {
	var o object
	_ = json.Unmarshal(raw, &o)
	return o
}

func (o object) text(key string) string {
	var text string
	_ = json.Unmarshal(o[key], &text)
	return text
}

func (o object) children(class string) map[string]object {
	children := map[string]object{}
	for name, raw := range o {
		if child := objectOf(raw); child.text("class") == class {
			children[name] = child
		}
	}
	return children
}

var (
	validName  = regexp.MustCompile(`^[A-Za-z][0-9A-Za-z_.-]{0,189}$`)
	validLabel = regexp.MustCompile(`^[^\x00-\x1f"#&*<>?\x5b-\x5d\x60\x7f]{0,64}$`)
)

func parse(body []byte, only []string) declaration {
	adc := objectOf(body)
	if adc.text("class") == "AS3" {
		if adc.text("action") == "remove" {
			return removal(only)
		}
		adc = objectOf(adc["declaration"])
	}
	if adc.text("class") != "ADC" || adc.text("schemaVersion") == "" {
		return declaration{mistake: errors.New("/: needs the class ADC and a schemaVersion")}
	}
	d := declaration{id: adc.text("id"), complete: adc.text("updateMode") == "complete", tenants: map[string]json.RawMessage{}}
	for name, tenant := range adc.children("Tenant") {
		if only != nil && !slices.Contains(only, name) {
			continue
		}
		if !validName.MatchString(name) || !validLabel.MatchString(tenant.text("label")) {
			d.mistake = fmt.Errorf("/%s: has a bad name or label", name)
		} else if _, err := inspect(adc[name]); err != nil {
			d.mistake = fmt.Errorf("/%s: %w", name, err)
		}
		d.tenants[name] = adc[name]
		if len(tenant.children("Application")) == 0 {
			d.tenants[name] = nil
		}
	}
	return d
}

// inspect finds a tenant's members, and the mistakes that have to do with pools.
func inspect(tenant []byte) ([]netip.AddrPort, error) {
	var all []netip.AddrPort
	for _, application := range objectOf(tenant).children("Application") {
		pools := application.children("Pool")
		for name, raw := range application {
			if pool := objectOf(raw).text("pool"); pool != "" && pools[pool] == nil {
				return nil, fmt.Errorf("%s points to no pool", name)
			}
		}
		for name, pool := range pools {
			var members []struct {
				ServicePort     uint16
				ServerAddresses []netip.Addr
			}
			if raw, ok := pool["members"]; ok && (json.Unmarshal(raw, &members) != nil || members == nil) {
				return nil, fmt.Errorf("%s has bad members", name)
			}
			for _, member := range members {
				for _, address := range member.ServerAddresses {
					one := netip.AddrPortFrom(address, member.ServicePort)
					if !address.IsValid() || slices.Contains(all, one) {
						return nil, fmt.Errorf("%s has a bad or repeated address", name)
					}
					all = append(all, one)
				}
			}
		}
	}
	slices.SortFunc(all, netip.AddrPort.Compare)
	return all, nil
}
