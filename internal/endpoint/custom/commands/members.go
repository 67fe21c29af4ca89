package commands

import (
	"fmt"
	"net/netip"
	"strings"
)

// members has, by address, whether the balancer takes it for healthy.
type members map[netip.Addr]bool

func (m members) has(address netip.Addr) bool {
	_, listed := m[address]
	return listed
}

func (m members) hasOtherUp(than netip.Addr) bool {
	for address, up := range m {
		if up && address != than {
			return true
		}
	}
	return false
}

// parseMembers reads the List command's output. Its error shows none of it, since it may hold a credential.
func parseMembers(output string) (members, error) {
	listed := members{}
	for i, line := range strings.Split(output, "\n") {
		words := strings.Fields(line)
		if len(words) == 0 {
			continue
		}
		address, err := netip.ParseAddr(words[0])
		state := strings.ToLower(strings.Join(words[1:], " "))
		if err != nil || state != "" && state != "up" && state != "down" {
			return nil, fmt.Errorf("line %d of the output of the driver's List command is not a member; "+
				"print one address to a line, without a port, and after it at most the word up or down", i+1)
		}
		// An address that is behind several listeners is up only if it is up in all.
		wasUp, seen := listed[address]
		listed[address] = state != "down" && (wasUp || !seen)
	}
	return listed, nil
}
