package maintenance

import (
	"strconv"
	"time"
)

// SetEtcdQuota restarts a control plane's etcd with another quota, unless it has that already. It ends once the member serves.
const SetEtcdQuota Verb = "set-etcd-quota"

// EtcdQuotaRequest takes a negative quota for none, as etcd does.
func EtcdQuotaRequest(bytes int64) Request {
	return Request{Verb: SetEtcdQuota, Files: map[string][]byte{"quota": []byte(strconv.FormatInt(bytes, 10))}, Timeout: 5 * time.Minute}
}
