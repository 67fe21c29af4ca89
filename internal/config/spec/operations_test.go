package spec

import "testing"

func TestTheEntriesOfAllowVolumeLoss(t *testing.T) {
	for entry, valid := range map[string]bool{
		"pvc-0b5c": true, "data.db-0": true, "pool/general": true, "pool/cp": true, "/srv/My Data": true,
		"shop/data-db-0": false, "pool/": false, "pool/a/b": false, "*": false, "a,b": false, "Data": false,
	} {
		k := newChecker()
		k.volumeLoss([]string{entry})
		if (len(k.problems) == 0) != valid {
			t.Errorf("%q: got %v", entry, k.problems)
		}
	}
}
