// Package wire is the contract between the components and Slipway's provider: each resource's type and
// properties. All of it is kept in stack state, so a property may be added but never renamed or retyped.
package wire

import "encoding/json"

// Format is the version of the state and of the marks on VMs.
const Format = 1

// Revision counts the changes to these types and to the spec. A provider ignores what it does not know, so a program
// refuses one with a lower revision. It asks through RevisionFunction.
const (
	Revision         = 4
	RevisionFunction = Package + ":index:getRevision"
)

// Convert turns one of these types into Pulumi's untyped maps, or back.
func Convert[To, From any](from From) (to To, err error) {
	data, err := json.Marshal(from)
	if err != nil {
		return to, err
	}
	err = json.Unmarshal(data, &to)
	return to, err
}
