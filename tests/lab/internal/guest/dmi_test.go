//go:build linux

package guest

import (
	"testing"

	"github.com/google/uuid"
)

func TestOnlyTheSerialNumberHasTheBIOSUUIDInOrder(t *testing.T) {
	got := dmi(uuid.MustParse("42010203-0405-0607-0809-0a0b0c0d0e0f"))
	for name, want := range map[string]string{
		"product_serial": "VMware-42 01 02 03 04 05 06 07-08 09 0a 0b 0c 0d 0e 0f",
		"product_uuid":   "03020142-0504-0706-0809-0a0b0c0d0e0f",
	} {
		if got[name] != want {
			t.Errorf("%s = %q, want %q", name, got[name], want)
		}
	}
}
