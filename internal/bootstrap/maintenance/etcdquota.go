package maintenance

import (
	"strconv"
	"time"
)

// SetEtcdQuota restarts a control plane's etcd with another quota, unless it has that already. It ends once the member serves.
const SetEtcdQuota Verb = "set-etcd-quota"

// EtcdQuotaRequest takes a negative quota for none, as etcd does.
func EtcdQuotaRequest(node string, bytes int64) Request {
	files := map[string][]byte{"name": []byte(node), "quota": []byte(strconv.FormatInt(bytes, 10))}
	return Request{Verb: SetEtcdQuota, Files: files, Timeout: 5 * time.Minute}
}
