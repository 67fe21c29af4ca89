// Package guest is the provider's side of the conversation with a VM's boot agent, held through guestinfo.
// Whatever a guest writes is untrusted text.
package guest

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/slipway/slipway/internal/bootstrap/envelope"
)

const (
	prefix = "guestinfo.slipway."

	// The agent writes these.
	publicKeyKey = prefix + "key"
	kubeadmKey   = prefix + "kubeadm"
	statusKey    = prefix + "status"
	logKey       = prefix + "log"
	transferKey  = prefix + "transfer"
	// The probe that comes before the agent writes this.
	conflictsKey = prefix + "conflicts"

	// The provider writes these.
	payloadKey = prefix + "payload"
	restKey    = prefix + "payload-rest"
	batchKey   = prefix + "batch"

	// continued ends a payload that goes on in restKey.
	continued = " +"

	// maxValue keeps a value under the 64 KiB that guestinfo carries.
	maxValue = 62 << 10
	// maxParts keeps a batch, with everything else, under the 1 MiB that a VM's configuration may hold.
	maxParts = 8
	// BatchSize is how much of a snapshot fits in one batch, after sealing and encoding.
	BatchSize = maxParts*maxValue/4*3 - 4<<10
)

// WatchedKeys are those whose change is worth a look. The log is not: a new status follows each line that matters.
var WatchedKeys = []string{publicKeyKey, kubeadmKey, statusKey}

// State is what the agent is doing with a payload.
type State string

// The states. An agent that has said nothing yet has none.
const (
	Waiting State = "waiting"
	Running State = "running"
	Failed  State = "failed"
	Done    State = "done"
)

// BootID stands in for a payload's ID until the agent has had one.
const BootID = "boot"

// Report is what a VM's guestinfo says at one moment.
type Report struct {
	// PublicKey is in PKIX DER form.
	PublicKey []byte
	Kubeadm   string
	// ID is the payload that State is about.
	ID    string
	State State
	Stage string
	Log   string
	// Cause is what the guest has found to be wrong, if it says so in Log. Permanent means that no other attempt can succeed.
	Cause     string
	Permanent bool
	// Pending is the ID of the payload that guestinfo holds.
	Pending string
	// Batch is the number of the snapshot batch that guestinfo holds.
	Batch    int
	Transfer Transfer
	// Conflicts has the MAC address that answered for each address that the guest found in use.
	Conflicts map[netip.Addr]string
}

var statusPattern = regexp.MustCompile(`^([0-9A-Za-z]{1,32}) (waiting|running|failed|done)(?: ([a-z-]{0,40}))?$`)

var causePattern = regexp.MustCompile(`(?m)^\[(broken|unreachable)\] (.+)$`)

// Read makes sense of a VM's guestinfo. A value that is malformed counts as not yet written.
func Read(guestinfo map[string]string) Report {
	report := Report{Kubeadm: Printable(guestinfo[kubeadmKey])}
	if match := statusPattern.FindStringSubmatch(guestinfo[statusKey]); match != nil {
		report.ID, report.State, report.Stage = match[1], State(match[2]), match[3]
	}
	if key, err := base64.StdEncoding.DecodeString(guestinfo[publicKeyKey]); err == nil && len(key) > 0 {
		report.PublicKey = key
	}
	if log, err := base64.StdEncoding.DecodeString(guestinfo[logKey]); err == nil {
		report.Log = Printable(string(log))
	}
	if match := causePattern.FindStringSubmatch(report.Log); match != nil {
		report.Cause, report.Permanent = match[2], match[1] == "broken"
	}
	report.Pending, _, _ = strings.Cut(guestinfo[payloadKey], " ")
	report.Batch, report.Transfer = leadingCount(guestinfo[batchKey]), readTransfer(guestinfo[transferKey])
	report.Conflicts = Conflicts(guestinfo)
	return report
}

// Conflicts returns the MAC address that answered for each address that the guest found in use.
func Conflicts(guestinfo map[string]string) (conflicts map[netip.Addr]string) {
	for _, pair := range strings.Fields(guestinfo[conflictsKey]) {
		left, right, _ := strings.Cut(pair, "=")
		address, badAddress := netip.ParseAddr(left)
		mac, badMAC := net.ParseMAC(right)
		if badAddress != nil || badMAC != nil || address.Zone() != "" {
			continue
		}
		if conflicts == nil {
			conflicts = map[netip.Addr]string{}
		}
		conflicts[address] = mac.String()
	}
	return conflicts
}

func leadingCount(value string) int {
	first, _, _ := strings.Cut(value, " ")
	n, err := strconv.ParseUint(first, 10, 24)
	if err != nil {
		return 0
	}
	return int(n)
}

// Printable keeps a guest from writing escape sequences to the operator's terminal.
func Printable(text string) string {
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		if r == '\n' || r == '\t' || unicode.IsPrint(r) {
			return r
		}
		return -1
	}, text))
}

// Payload returns a fresh ID and the guestinfo that hands an archive to the agent. With no key the archive
// goes unsealed. It takes a second value only if it must.
func Payload(archive, publicKey []byte) (id string, values map[string]string, err error) {
	if publicKey != nil {
		archive, err = envelope.Seal(publicKey, archive)
		if err != nil {
			return "", nil, err
		}
	}
	id = rand.Text()[:12]
	head, text := id+" ", base64.StdEncoding.EncodeToString(archive)
	if len(head+text) <= maxValue {
		return id, map[string]string{payloadKey: head + text}, nil
	}
	room := maxValue - len(head) - len(continued)
	if len(text) > 2*room {
		return "", nil, fmt.Errorf("the bootstrap payload takes %d bytes, and guestinfo carries %d", len(text), 2*room)
	}
	return id, map[string]string{payloadKey: head + text[:room] + continued, restKey: head + text[room:]}, nil
}

// Erasure returns the guestinfo that removes all that the provider wrote.
func Erasure() map[string]string {
	values := map[string]string{payloadKey: "", restKey: "", batchKey: ""}
	for n := range maxParts {
		values[partKey(n+1)] = ""
	}
	return values
}
