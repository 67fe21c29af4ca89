package guest

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"regexp"
	"strconv"

	"github.com/slipway/slipway/internal/bootstrap/envelope"
)

// ReceivingStage is the stage of a guest that waits for a snapshot. It has changed nothing yet, and gives way to a new payload.
const ReceivingStage = "receive-snapshot"

// Route is how a snapshot travels.
type Route string

// The routes, in the order in which a guest tries them.
const (
	FromBucket       Route = "bucket"
	FromProvider     Route = "provider"
	ThroughGuestinfo Route = "guestinfo"
)

// Transfer is how far a guest has come with a snapshot.
type Transfer struct {
	// ID is the one that came in the payload.
	ID    string
	Route Route
	// Count is the bytes that have been downloaded, or the batches that have been taken from guestinfo.
	Count int64
}

var (
	transferPattern = regexp.MustCompile(`^([0-9A-Za-z]{1,32}) (bucket|provider|guestinfo) ([0-9]{1,15})$`)
	stagePattern    = regexp.MustCompile(`(?m)^\[([a-z-]*)\]`)
	// curl's own words, as the script passes them on.
	fetchErrorPattern = regexp.MustCompile(`(?m)^The download failed: (.+)$`)
)

func readTransfer(value string) Transfer {
	match := transferPattern.FindStringSubmatch(value)
	if match == nil {
		return Transfer{}
	}
	// Fifteen digits always fit.
	count, _ := strconv.ParseInt(match[3], 10, 64)
	return Transfer{ID: match[1], Route: Route(match[2]), Count: count}
}

// FailedWhileReceiving tells whether a payload ended before its snapshot had come, so that another can take its place.
func (r Report) FailedWhileReceiving() bool {
	stages := stagePattern.FindAllStringSubmatch(r.Log, -1)
	return r.State == Failed && len(stages) > 0 && stages[len(stages)-1][1] == ReceivingStage
}

// DownloadErrors says why each URL of a snapshot was given up.
func (r Report) DownloadErrors() (reasons []string) {
	for _, match := range fetchErrorPattern.FindAllStringSubmatch(r.Log, -1) {
		reasons = append(reasons, match[1])
	}
	return reasons
}

// Batch is a piece of a compressed snapshot, of BatchSize at most.
type Batch struct {
	// Transfer keeps a guest from taking a batch that an earlier update has left.
	Transfer string
	// Number counts from 1.
	Number int
	Last   bool
	Data   []byte
}

// Guestinfo seals the batch for a guest.
func (b Batch) Guestinfo(publicKey []byte) (map[string]string, error) {
	sealed, err := envelope.Seal(publicKey, b.Data)
	if err != nil {
		return nil, err
	}
	text := base64.StdEncoding.EncodeToString(sealed)
	values, parts := map[string]string{}, 0
	for ; text != ""; parts++ {
		size := min(len(text), maxValue)
		values[partKey(parts+1)], text = text[:size], text[size:]
	}
	values[batchKey] = fmt.Sprintf("%d %d %x %s %t", b.Number, parts, sha256.Sum256(sealed), b.Transfer, b.Last)
	return values, nil
}

func partKey(n int) string { return prefix + "part" + strconv.Itoa(n) }
