package maintenance

import (
	"crypto/ed25519"
	"crypto/sha256"
	"crypto/x509"
	_ "embed"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/slipway/slipway/internal/bootstrap/pki"
)

// Directory holds the agent, its keys and its verbs. It is under /etc because Flatcar's /usr is read-only.
const Directory = "/etc/slipway/maintenance"

var (
	//go:embed agent.sh
	agentScript []byte
	//go:embed agent.service
	agentUnit []byte
)

// Agent is the agent of one machine.
type Agent struct {
	// id is a digest, because it goes into signed messages and is made of what anybody who may reconfigure the VM can write.
	id string
	// clusterKey signs requests, and nodeKey answers.
	clusterKey, nodeKey ed25519.PrivateKey
}

// NewAgent derives the keys for a machine's name and the Channel in its status.
func NewAgent(identity pki.Identity, name, channel string) (Agent, error) {
	id := fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q", identity.ID, name, channel)))
	clusterKey, err := identity.SigningKey("slipway maintenance requests")
	if err != nil {
		return Agent{}, err
	}
	nodeKey, err := identity.SigningKey("slipway maintenance answers of " + id)
	return Agent{id: id, clusterKey: clusterKey, nodeKey: nodeKey}, err
}

// File is one that a guest installs.
type File struct {
	Path    string
	Mode    int64
	Content []byte
}

// Files are all that the guest needs. They hold the machine's private key, and only the public half of the cluster's.
func (a Agent) Files() ([]File, error) {
	public, publicErr := x509.MarshalPKIXPublicKey(a.clusterKey.Public())
	private, privateErr := x509.MarshalPKCS8PrivateKey(a.nodeKey)
	scripts, listErr := fs.Glob(verbs, "verbs/*.sh")
	if err := errors.Join(publicErr, privateErr, listErr); err != nil {
		return nil, err
	}
	files := []File{
		{"/etc/systemd/system/slipway-maintenance.service", 0o644, agentUnit},
		{Directory + "/agent", 0o600, agentScript},
		{Directory + "/node", 0o600, []byte(a.id)},
		{Directory + "/cluster.pub", 0o600, pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: public})},
		{Directory + "/node.key", 0o600, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})},
	}
	for _, path := range scripts {
		script, err := Verb(strings.TrimSuffix(strings.TrimPrefix(path, "verbs/"), ".sh")).Script()
		if err != nil {
			return nil, err
		}
		files = append(files, File{Directory + "/" + path, 0o600, script})
	}
	return files, nil
}
