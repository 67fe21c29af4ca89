package spec

// The variables from which the vSphere plugin takes what the stack leaves out.
const (
	ServerVariable   = "VSPHERE_SERVER"
	UserVariable     = "VSPHERE_USER"
	PasswordVariable = "VSPHERE_PASSWORD"
	InsecureVariable = "VSPHERE_ALLOW_UNVERIFIED_SSL"
)
