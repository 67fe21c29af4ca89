package cni

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/slipway/slipway/internal/config/spec"
)

// line is a minor version of a preset.
type line struct {
	// version is the patch that a new cluster gets.
	version string
	// oldest and newest are the minor versions of Kubernetes that its makers test it on, if they say.
	oldest, newest int
}

// versionFor is the oldest that is tested on a Kubernetes, or else the nearest.
func (p preset) versionFor(kubernetes spec.Version) string {
	if i := slices.IndexFunc(p.lines, func(l line) bool { return kubernetes.Minor <= l.newest }); i >= 0 {
		return p.lines[i].version
	}
	return p.lines[len(p.lines)-1].version
}

type minor struct{ major, minor int }

func (m minor) String() string { return fmt.Sprintf("%d.%d", m.major, m.minor) }

func (m minor) isBefore(other minor) bool {
	return m.major < other.major || m.major == other.major && m.minor < other.minor
}

// oneMinor matches a version, and the ranges that stay within a minor one.
var oneMinor = regexp.MustCompile(`^[~=]?v?(\d{1,6})\.(\d{1,6})(\.[\w*.+-]+)?$`)

func minorOf(version string) (minor, bool) {
	parts := oneMinor.FindStringSubmatch(version)
	if parts == nil {
		return minor{}, false
	}
	return minor{number(parts[1]), number(parts[2])}, true
}

// checkStep refuses a change of version that the preset's makers do not support.
func (d *Decision) checkStep(p preset, field string, before Record, version string) {
	from, knownFrom := minorOf(before.Version)
	to, knownTo := minorOf(version)
	former, _ := minorOf(before.Former)
	step := to.minor - from.minor
	switch {
	case p.up == 0 || !knownFrom:
	case !knownTo:
		d.warn("%s: %s can span minor versions, so nothing keeps an update from skipping one; state one version, or none", field, version)
	// The last change can always be taken back.
	case to == former:
	case to.major != from.major || step > p.up:
		next := minor{from.major, from.minor + p.up}
		d.Problems.Add(field,
			fmt.Sprintf("cannot go from %s to %s, which %s does not support in one step", before.Version, version, before.Type),
			fmt.Sprintf("go to the latest patch of %s first, in an update of its own", next))
	case -step > p.down:
		remedy := fmt.Sprintf("stay on %s", from)
		if p.down > 0 {
			remedy = fmt.Sprintf("go to %s first, in an update of its own", minor{from.major, from.minor - p.down})
		}
		d.Problems.Add(field, fmt.Sprintf("cannot go back from %s to %s, which %s does not support", before.Version, version, before.Type),
			remedy)
	}
}

// checkCRDs refuses a first installation of Calico that would fail for want of them. In an upgrade the old ones are there,
// and the operator upgrades them.
func (d *Decision) checkCRDs(field, version string) {
	if wanted, known := minorOf(version); known && !wanted.isBefore(calicoWithoutCRDs) {
		d.Problems.Add(field, fmt.Sprintf("the chart of Calico %s lacks its CRDs, so it cannot be the first that a cluster gets", version),
			"leave the version out, and state it once the cluster is up")
	}
}

// checkMatrix warns of a Kubernetes that the version's makers do not test.
func (d *Decision) checkMatrix(p preset, field, version string, kubernetes spec.Version) {
	wanted, known := minorOf(version)
	if !known || p.lines[0].newest == 0 {
		return
	}
	fits := func(l line) bool { return l.oldest <= kubernetes.Minor && kubernetes.Minor <= l.newest }
	advice := "Slipway knows of no version that is"
	if i := slices.IndexFunc(p.lines, fits); i >= 0 {
		advice = p.lines[i].version + " is"
	}
	i := slices.IndexFunc(p.lines, func(l line) bool { own, _ := minorOf(l.version); return own == wanted })
	if i < 0 {
		d.warn("%s: Slipway does not know whether %s is tested on Kubernetes 1.%d; see its makers' requirements", field, version,
			kubernetes.Minor)
	} else if l := p.lines[i]; !fits(l) {
		d.warn("%s: %s is tested on Kubernetes 1.%d to 1.%d, not on 1.%d; %s", field, version, l.oldest, l.newest, kubernetes.Minor, advice)
	}
}
