package spec

// CloudMode says where the vSphere cloud controller runs.
type CloudMode string

// The modes.
const (
	CloudNone      CloudMode = "none"
	CloudInCluster CloudMode = "inCluster"
	CloudExternal  CloudMode = "external"
)

var cloudModes = []CloudMode{CloudNone, CloudInCluster, CloudExternal}

// CloudProvider is the vSphere cloud controller.
type CloudProvider struct {
	Mode CloudMode `json:"mode,omitempty"`
}

// HasController tells whether kubelets leave their initialisation to one.
func (p CloudProvider) HasController() bool {
	return p.Mode == CloudInCluster || p.Mode == CloudExternal
}

// CSI is the vSphere storage driver.
type CSI struct{}

func (c Cluster) withCloudDefaults() Cluster { return c }

func (k *checker) cloud(Cluster) {}
