package maintenance

import (
	"crypto/ecdh"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"time"
)

const (
	prefix = "guestinfo.slipway.maintenance."

	// RequestKey is the only guestinfo key that an asker writes.
	RequestKey = prefix + "request"
	// StatusKey is the agent's, as are the parts of an answer.
	StatusKey = prefix + "status"

	// maxValue and maxParts are as in agent.sh. They keep a value under 64 KiB, and a VM's guestinfo under 1 MiB.
	maxValue = 62 << 10
	maxParts = 8
	// maxRequest leaves room for the signature, the first line and base64.
	maxRequest = maxValue/4*3 - 1<<10
)

func partKey(n int) string { return prefix + "part" + strconv.Itoa(n) }

// Exchange is the asker's side of one request. Open, Run and Close return the values that RequestKey takes in turn.
type Exchange struct {
	agent Agent
	// key is used for this exchange only. Its public half, asker, names the exchange.
	key     *ecdh.PrivateKey
	asker   string
	request []byte
}

// NewExchange fails for a request that guestinfo cannot carry.
func (a Agent) NewExchange(request Request) (*Exchange, error) {
	packed, err := request.pack()
	if err != nil {
		return nil, err
	}
	if len(packed) > maxRequest {
		return nil, fmt.Errorf("the request takes %d KiB after gzip, and guestinfo has room for %d", (len(packed)+1023)>>10, maxRequest>>10)
	}
	key, err := ecdh.X25519().GenerateKey(rand.Reader)
	if err != nil {
		return nil, err
	}
	public, err := x509.MarshalPKIXPublicKey(key.PublicKey())
	return &Exchange{agent: a, key: key, asker: base64.StdEncoding.EncodeToString(public), request: packed}, err
}

// Open asks for a challenge. The agent waits for the lifetime, first for Run and then for Close. Each value differs from the
// last, since the agent looks only at one that has changed.
func (e *Exchange) Open(lifetime time.Duration) string {
	return e.sign("open", fmt.Sprintf("%d %s", seconds(lifetime), rand.Text()), nil)
}

// Run seals the request to a challenge.
func (e *Exchange) Run(challenge Challenge) (string, error) {
	secret, err := e.secret(challenge)
	if err != nil {
		return "", err
	}
	sealed, err := encrypt(secret, "request", e.request)
	return e.sign("run", string(challenge), sealed), err
}

// Close makes the agent erase its answer and serve the next asker.
func (e *Exchange) Close() string { return e.sign("close", "-", nil) }

func (e *Exchange) sign(kind, argument string, body []byte) string {
	message := append(fmt.Appendf(nil, "slipway-request-1 %s %s %s %s\n", e.agent.id, kind, e.asker, argument), body...)
	return base64.StdEncoding.EncodeToString(slices.Concat(ed25519.Sign(e.agent.clusterKey, message), message))
}

func (e *Exchange) secret(challenge Challenge) ([]byte, error) {
	der, err := base64.StdEncoding.DecodeString(string(challenge))
	if err != nil {
		return nil, errMalformed
	}
	// A key that cannot be parsed is nil.
	parsed, _ := x509.ParsePKIXPublicKey(der)
	public, ok := parsed.(*ecdh.PublicKey)
	if !ok {
		return nil, errMalformed
	}
	return e.key.ECDH(public)
}

func seconds(d time.Duration) int64 { return int64((d + time.Second - 1) / time.Second) }
