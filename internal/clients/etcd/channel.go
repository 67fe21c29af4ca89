package etcd

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"

	"github.com/slipway/slipway/internal/bootstrap/maintenance"
	"github.com/slipway/slipway/internal/plan/machine"
)

// briefTimeout is for a request that rewrites nothing.
const briefTimeout = 20 * time.Second

// Channel is the maintenance channel. channel.Client implements it.
type Channel interface {
	Ask(ctx context.Context, vm machine.VM, request maintenance.Request) ([]byte, error)
}

// ByChannel is a Connection that needs no network. The machine's agent passes each request to etcd's JSON gateway.
type ByChannel struct {
	Channel Channel
	VM      machine.VM
}

// Alarm is one of etcd's, as its JSON gateway writes it.
type Alarm struct {
	// Member is zero if etcd cannot tell which one it is about.
	Member uint64 `json:"memberID,string"`
	// Type is NOSPACE or CORRUPT.
	Type string `json:"alarm"`
}

// Disarm returns the request to the gateway that clears the alarm.
func (a Alarm) Disarm() ([]byte, error) {
	return json.Marshal(struct {
		Action string `json:"action"`
		Alarm
	}{"DEACTIVATE", a})
}

// reply has the fields of all the gateway's answers that are of use here.
type reply struct {
	// Message is that of an error.
	Message string
	Header  struct {
		Member   uint64 `json:"member_id,string"`
		Revision int64  `json:"revision,string"`
	}
	Version   string
	Errors    []string
	IsLearner bool
	Leader    uint64 `json:"leader,string"`
	Applied   uint64 `json:"raftAppliedIndex,string"`
	Size      int64  `json:"dbSize,string"`
	InUse     int64  `json:"dbSizeInUse,string"`
	Quota     int64  `json:"dbSizeQuota,string"`
	Alarms    []Alarm
	Members   []struct {
		ID        uint64 `json:"ID,string"`
		Name      string
		PeerURLs  []string
		IsLearner bool
	}
}

func nextReply(decoder *json.Decoder) (r reply, err error) {
	if err := decoder.Decode(&r); err != nil {
		return r, fmt.Errorf("reading etcd's answer: %w", err)
	}
	if r.Message != "" {
		return r, errors.New(r.Message)
	}
	return r, nil
}

func parseReport(answer []byte) (Report, error) {
	decoder := json.NewDecoder(bytes.NewReader(answer))
	status, err := nextReply(decoder)
	if err == nil && status.Header.Member == 0 {
		err = errors.New("etcd's answer names no member")
	}
	if err != nil {
		return Report{}, err
	}
	var members []*etcdserverpb.Member
	// Without a quorum this one is missing, or is an error.
	if list, err := nextReply(decoder); err == nil {
		for _, m := range list.Members {
			members = append(members, &etcdserverpb.Member{ID: m.ID, Name: m.Name, PeerURLs: m.PeerURLs, IsLearner: m.IsLearner})
		}
	}
	return newReport(&etcdserverpb.StatusResponse{
		Header:  &etcdserverpb.ResponseHeader{MemberId: status.Header.Member, Revision: status.Header.Revision},
		Version: status.Version, Errors: status.Errors, IsLearner: status.IsLearner, Leader: status.Leader,
		RaftAppliedIndex: status.Applied, DbSize: status.Size, DbSizeInUse: status.InUse, DbSizeQuota: status.Quota,
	}, members), nil
}

func (c ByChannel) ask(ctx context.Context, operation string, body []byte, timeout time.Duration) ([]byte, error) {
	files := map[string][]byte{"operation": []byte(operation), "body": body}
	return c.Channel.Ask(ctx, c.VM, maintenance.Request{Verb: maintenance.Etcd, Files: files, Timeout: timeout})
}

func (c ByChannel) post(ctx context.Context, operation string, body []byte, timeout time.Duration) (reply, error) {
	answer, err := c.ask(ctx, operation, body, timeout)
	if err != nil {
		return reply{}, err
	}
	return nextReply(json.NewDecoder(bytes.NewReader(answer)))
}

// Report is as Connection's.
func (c ByChannel) Report(ctx context.Context) (Report, error) {
	answer, err := c.ask(ctx, "report", nil, briefTimeout)
	if err != nil {
		return Report{}, err
	}
	return parseReport(answer)
}

// Compact is as Connection's.
func (c ByChannel) Compact(ctx context.Context, revision int64) error {
	body, err := json.Marshal(etcdserverpb.CompactionRequest{Revision: revision, Physical: true})
	if err == nil {
		_, err = c.post(ctx, "compact", body, RewriteTimeout)
	}
	if err != nil && strings.Contains(err.Error(), rpctypes.ErrCompacted.Error()) {
		return nil
	}
	return err
}

// Defragment is as Connection's.
func (c ByChannel) Defragment(ctx context.Context) error {
	_, err := c.post(ctx, "defragment", nil, RewriteTimeout)
	return err
}

// ClearNoSpace is as Connection's.
func (c ByChannel) ClearNoSpace(ctx context.Context) error {
	list, err := c.post(ctx, "alarm", []byte(`{"action": "GET"}`), briefTimeout)
	if err != nil {
		return err
	}
	for _, alarm := range list.Alarms {
		if alarm.Type != etcdserverpb.AlarmType_NOSPACE.String() {
			continue
		}
		body, err := alarm.Disarm()
		if err == nil {
			_, err = c.post(ctx, "alarm", body, briefTimeout)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
