package quorum

import (
	"errors"
	"fmt"
	"net/netip"
	"strings"
	"testing"
)

// members reads one letter for each of m0, m1...: h is healthy, d dead, l a learner and u an unstarted learner.
func members(letters string) Members {
	var ms Members
	for i, letter := range letters {
		m := Member{ID: uint64(i + 1), Name: fmt.Sprint("m", i), Address: address(i), Learner: letter == 'l' || letter == 'u'}
		switch letter {
		case 'd':
			m.Problem = "no answer"
		case 'u':
			m.Name = ""
		}
		ms = append(ms, m)
	}
	return ms
}

func address(i int) netip.Addr { return netip.AddrFrom4([4]byte{10, 0, 0, byte(i + 1)}) }

// expect takes an empty refusal for consent.
func expect(t *testing.T, letters string, err error, refusal string) {
	t.Helper()
	if (err == nil) != (refusal == "") || err != nil && !strings.Contains(err.Error(), refusal) {
		t.Errorf("%s: got %v, want %q", letters, err, refusal)
	}
}

func TestQuorumIsMostOfTheVoters(t *testing.T) {
	for letters, refusal := range map[string]string{
		"h": "", "hhd": "", "hhhd": "", "hhhdd": "", "hl": "",
		"":     "only 0 of 0",
		"hd":   "only 1 of 2 etcd members are healthy (m1: no answer)",
		"hhdd": "only 2 of 4",
		"hddl": "only 1 of 3 etcd members are healthy (m1: no answer; m2: no answer; m3: still a learner)",
	} {
		expect(t, letters, members(letters).CheckQuorum(), refusal)
	}
}

func TestRemovalNeedsAQuorumOfThoseThatStay(t *testing.T) {
	// The first member is the one that leaves.
	for letters, refusal := range map[string]string{
		"hh": "", "hhh": "", "dhh": "", "hhhd": "", "lh": "", "uhhd": "",
		"hhd":   "would lose its quorum without m0",
		"hhhdd": "would lose its quorum without m0",
		"hd":    "would lose its quorum without m0",
		"ddh":   "only 1 of 2",
		// It only looks dead, or the list could not have been read. A failed join must be undone.
		"dh": "",
	} {
		ms := members(letters)
		expect(t, letters, ms.CheckRemoval(ms[0]), refusal)
		if ms[0].ID != 1 {
			t.Errorf("%s: the check changed the list", letters)
		}
	}
}

func TestTheLastVoterStays(t *testing.T) {
	for _, letters := range []string{"h", "hl"} {
		ms := members(letters)
		if err := ms.CheckRemoval(ms[0]); !errors.Is(err, ErrLastMember) {
			t.Errorf("%s: got %v", letters, err)
		}
	}
}

func TestAdditionNeedsEveryMemberToServe(t *testing.T) {
	for letters, refusal := range map[string]string{
		"h": "", "hhh": "",
		"hhd":  "m2: no answer",
		"hhhl": "m3: still a learner",
		"hhhu": "the unstarted member at 10.0.0.4",
	} {
		expect(t, letters, members(letters).CheckAddition(), refusal)
	}
}

// A join that fails early leaves a member with no name, which would block every later join.
func TestFind(t *testing.T) {
	tests := map[string]struct {
		name    string
		address netip.Addr
		want    uint64
	}{
		"by name":                           {"m1", netip.Addr{}, 2},
		"an unstarted member by address":    {"new", address(2), 3},
		"not a named member by its address": {"new", address(0), 0},
		"not one that is already removed":   {"gone", netip.Addr{}, 0},
	}
	for name, test := range tests {
		if got, found := members("hhu").Find(test.name, test.address); got.ID != test.want || found != (test.want != 0) {
			t.Errorf("%s: got %+v, %t", name, got, found)
		}
	}
}

func TestTheLeaderCandidateIsTheLastOtherMemberThatServes(t *testing.T) {
	for letters, want := range map[string]string{"hhh": "m2", "hhdl": "m1", "hd": "", "h": ""} {
		ms := members(letters)
		if got, found := ms.LeaderCandidate(ms[0]); got.Name != want || found != (want != "") {
			t.Errorf("%s: got %q, %t, want %q", letters, got.Name, found, want)
		}
	}
}
