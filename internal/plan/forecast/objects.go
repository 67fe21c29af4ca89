package forecast

// Object is one in the cluster that the stack no longer asks for.
type Object struct {
	// Name has its kind, namespace and name.
	Name string `json:"name"`
	// Stays is why it is left in the cluster. It is empty for one that is deleted.
	Stays string `json:"stays,omitempty"`
}

func (o Object) String() string {
	if o.Stays == "" {
		return "delete " + o.Name
	}
	return "keep " + o.Name + ": " + o.Stays
}
