package spec

import (
	"cmp"
	"strconv"
)

// The stack keys that say how to reach vCenter.
const (
	ServerField   = "vsphere:vsphereServer"
	UserField     = "vsphere:user"
	PasswordField = "vsphere:password"
	InsecureField = "vsphere:allowUnverifiedSsl"
)

// The variables from which the vSphere plugin takes what the stack leaves out.
const (
	ServerVariable   = "VSPHERE_SERVER"
	UserVariable     = "VSPHERE_USER"
	PasswordVariable = "VSPHERE_PASSWORD"
	InsecureVariable = "VSPHERE_ALLOW_UNVERIFIED_SSL"
)

// Unset is the problem with one of those keys when neither it nor its variable has a value.
func Unset(field, variable string) Problem {
	command := "pulumi config set "
	if field == PasswordField {
		command += "--secret "
	}
	return Problem{Field: field, Message: "is not set", Remedy: "run `" + command + field + "`, or set " + variable}
}

// ParseInsecure reads the value of InsecureField or of its variable. An empty one is false.
func ParseInsecure(text string) (insecure bool, problems Problems) {
	insecure, err := strconv.ParseBool(cmp.Or(text, "false"))
	if err != nil {
		problems.Add(InsecureField, "is not true or false", "correct it, or "+InsecureVariable)
	}
	return insecure, problems
}
