package spec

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
