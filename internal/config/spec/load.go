package spec

// Secret stands in for a value that is encrypted in the stack file. See Inspect.
const Secret = "[secret]"

// Decode reads the JSON text of the key slipway:cluster. It neither defaults nor validates.
func Decode(data []byte) (Cluster, Problems) {
	d := decoder{checker: newChecker()}
	c, _ := d.cluster(data)
	return c, d.problems
}

// Load decodes, defaults and validates the JSON text of the key slipway:cluster. Its error is a Problems
// with every mistake.
func Load(data []byte) (Cluster, error) {
	d := decoder{checker: newChecker()}
	c := d.load(data)
	if err := d.problems.Err(); err != nil {
		return Cluster{}, err
	}
	return c, nil
}

// Prepare defaults and validates a Cluster that was filled in Go. Its error is a Problems with every mistake.
func (c Cluster) Prepare() (Cluster, error) {
	c = c.withDefaults()
	k := newChecker()
	k.validate(c)
	if err := k.problems.Err(); err != nil {
		return Cluster{}, err
	}
	return c, nil
}

// Inspection is all that can be said about a cluster without decrypting anything.
type Inspection struct {
	// Cluster is defaulted. It is complete only if Problems and Secrets are empty.
	Cluster  Cluster
	Problems Problems
	// Secrets lists the fields that hold Secret. No rule that reads one of them was applied.
	Secrets []string
}

// Inspect is Load for text in which Secret has replaced each encrypted value.
func Inspect(data []byte) Inspection {
	d := decoder{checker: newChecker(), placeholder: Secret}
	c := d.load(data)
	return Inspection{Cluster: c, Problems: d.problems, Secrets: d.skipped}
}

func (d *decoder) load(data []byte) Cluster {
	c, ok := d.cluster(data)
	if !ok {
		return Cluster{}
	}
	c = c.withDefaults()
	d.validate(c)
	return c
}
