package maintenance

import (
	"bytes"
	"compress/gzip"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/slipway/slipway/internal/bootstrap/guest"
)

const maxAnswer = 16 << 20

// ErrIncomplete says that the parts in guestinfo are not, or not yet, those that the agent has signed.
var ErrIncomplete = errors.New("the answer in guestinfo is not the one that the machine has signed")

var errMalformed = errors.New("the maintenance agent's answer is malformed")

// State is what the agent is doing for an asker.
type State string

// The states. Idle is also that of an agent that does not run, and of a status that it did not sign.
const (
	Idle     State = ""
	Ready    State = "ready"
	Running  State = "running"
	Answered State = "answered"
	// Expired says that the challenge lapsed before any request named it.
	Expired State = "expired"
	Removed State = "removed"
)

// Challenge is the agent's one-time X25519 key. A request that names it runs only once, and only within its lifetime.
type Challenge string

// Status is what the agent last said.
type Status struct {
	State State
	// Ours says that it is about this exchange.
	Ours      bool
	Challenge Challenge
	parts     int
	digest    string
}

// IsBusy tells whether the agent is serving somebody.
func (s Status) IsBusy() bool { return s.State == Ready || s.State == Running || s.State == Answered }

var statusPattern = regexp.MustCompile(`^slipway-status-1 ([0-9a-f]{64}) (ready|running|answered|expired|removed) ` +
	`([A-Za-z0-9+/]{59}=|-) ([A-Za-z0-9+/]{59}=|-) ([0-8]) ([0-9a-f]{64}|-)\n$`)

// Status verifies and reads the agent's status in a VM's guestinfo.
func (e *Exchange) Status(guestinfo map[string]string) Status {
	signed, err := base64.StdEncoding.DecodeString(guestinfo[StatusKey])
	if err != nil || len(signed) < ed25519.SignatureSize {
		return Status{}
	}
	signature, message := signed[:ed25519.SignatureSize], signed[ed25519.SignatureSize:]
	if !ed25519.Verify(e.agent.nodeKey.Public().(ed25519.PublicKey), message, signature) {
		return Status{}
	}
	match := statusPattern.FindStringSubmatch(string(message))
	if match == nil || match[1] != e.agent.id {
		return Status{}
	}
	// The pattern admits only a digit.
	parts, _ := strconv.Atoi(match[5])
	return Status{State: State(match[2]), Ours: match[3] == e.asker, Challenge: Challenge(match[4]), parts: parts, digest: match[6]}
}

// Answer opens the answer that a status announces, and returns what the verb printed.
func (e *Exchange) Answer(status Status, guestinfo map[string]string) ([]byte, error) {
	var text []byte
	for n := range status.parts {
		text = append(text, guestinfo[partKey(n+1)]...)
	}
	if !status.Ours || status.State != Answered || fmt.Sprintf("%x", sha256.Sum256(text)) != status.digest {
		return nil, ErrIncomplete
	}
	sealed, err := base64.StdEncoding.AppendDecode(nil, text)
	if err != nil {
		return nil, errMalformed
	}
	secret, err := e.secret(status.Challenge)
	if err != nil {
		return nil, err
	}
	zipped, err := decrypt(secret, "answer", sealed)
	if err != nil {
		return nil, err
	}
	return unpackAnswer(zipped)
}

// unpackAnswer reads a line with the outcome and stderr in base64, which stdout follows.
func unpackAnswer(zipped []byte) ([]byte, error) {
	reader, err := gzip.NewReader(bytes.NewReader(zipped))
	if err != nil {
		return nil, errMalformed
	}
	plain, err := io.ReadAll(io.LimitReader(reader, maxAnswer+1))
	if err != nil {
		return nil, errMalformed
	}
	line, stdout, _ := bytes.Cut(plain, []byte("\n"))
	outcome, encoded, _ := strings.Cut(string(line), " ")
	switch {
	case outcome == "large" || len(plain) > maxAnswer:
		return nil, ErrAnswerTooLarge
	case outcome == "unknown":
		return nil, ErrUnknownVerb
	case outcome == "0":
		return stdout, nil
	}
	status, badStatus := strconv.Atoi(outcome)
	stderr, badText := base64.StdEncoding.DecodeString(encoded)
	if badStatus != nil || badText != nil || len(stderr) > maxValue {
		return nil, errMalformed
	}
	return nil, &VerbError{Status: status, Stderr: guest.Printable(string(stderr))}
}
