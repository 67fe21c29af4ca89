package spec

// Audit makes each API server write an audit log on its node. What is left out is chosen when a node is made,
// so that a new default replaces no machine.
type Audit struct {
	// Policy is an audit policy's rules and omitStages. The default records who did what, and no content.
	Policy Values `json:"policy,omitempty"`
	// MaxAge is in days.
	MaxAge int `json:"maxAge,omitempty"`
	// MaxBackups is how many rotated logs are kept.
	MaxBackups int `json:"maxBackups,omitempty"`
	// MaxSize is the size at which a log is rotated.
	MaxSize Size `json:"maxSize,omitzero"`
}

// OIDC lets people sign in with an identity provider's ID tokens.
type OIDC struct {
	// Issuer is the identity provider's https URL.
	Issuer string `json:"issuer"`
	// ClientID is the audience that a token must have.
	ClientID string `json:"clientId"`
	// UsernameClaim defaults to sub. Without GroupsClaim a user is in no group.
	UsernameClaim string `json:"usernameClaim,omitempty"`
	GroupsClaim   string `json:"groupsClaim,omitempty"`
	// Prefix goes before each user's and group's name, so that no token can claim one of Kubernetes' own.
	Prefix string `json:"prefix,omitempty"`
	// CA is the PEM certificate of the issuer's authority, in place of the system's.
	CA string `json:"ca,omitempty"`
}
