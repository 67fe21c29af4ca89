package vmx

import (
	"strings"
	"testing"
)

type mapStore map[string]string

func (m mapStore) Get(key string) string { return m[key] }
func (m mapStore) Set(key, value string) { m[key] = value }

func TestConversation(t *testing.T) {
	longest := strings.Repeat("x", MaxValue)
	store := mapStore{"guestinfo.huge": longest + "x", "slipway.machine": "private"}
	for _, step := range [][2]string{
		{"info-get guestinfo.a", "0 No value found"},
		{"info-set guestinfo.a two  words\nand a line", "1 "},
		{"info-get guestinfo.a", "1 two  words\nand a line"},
		{"info-set guestinfo.a " + longest, "1 "},
		{"info-set guestinfo.a x" + longest, "0 Value too long"},
		{"info-get guestinfo.a", "1 " + longest},
		{"info-get guestinfo.huge", "0 Value too long"},
		{"info-set guestinfo.a", "0 Two and exactly two arguments expected"},
		{"info-get slipway.machine", "0 Invalid key name supplied"},
		{"info-set slipway.machine mine", "0 Invalid key name supplied"},
		{"log hello", "0 Unknown command"},
	} {
		if got := answer(store, step[0]); got != step[1] {
			t.Errorf("%.40q: got %.40q, want %.40q", step[0], got, step[1])
		}
	}
}
