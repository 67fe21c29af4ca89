package forecast

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
)

// The command names files in these variables, which hold a forecast on each line. Every cluster's planner adds its
// forecast to the first, and refuses to retire a machine that the cluster's forecast in the second does not.
const (
	OutputVariable   = "SLIPWAY_FORECAST_FILE"
	ApprovedVariable = "SLIPWAY_APPROVED_FILE"
)

// ReadAll returns the latest forecast of each cluster in a file, sorted by the cluster's name.
func ReadAll(path string) ([]Forecast, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var all []Forecast
	for line := range bytes.Lines(data) {
		var f Forecast
		if err := json.Unmarshal(line, &f); err != nil {
			return nil, fmt.Errorf("reading the plan in %s: %w", path, err)
		}
		all = slices.DeleteFunc(all, func(earlier Forecast) bool { return earlier.Cluster == f.Cluster })
		all = append(all, f)
	}
	slices.SortFunc(all, func(a, b Forecast) int { return strings.Compare(a.Cluster, b.Cluster) })
	return all, nil
}

// Append adds forecasts to a file. It does so in one write, since each cluster's planner is a process of its own.
func Append(path string, forecasts ...Forecast) error {
	var lines bytes.Buffer
	for _, f := range forecasts {
		if err := json.NewEncoder(&lines).Encode(f); err != nil {
			return err
		}
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(lines.Bytes())
	return errors.Join(err, file.Close())
}

// Publish does what the variables ask for, which under plain Pulumi is nothing.
func (f Forecast) Publish() error {
	if path := os.Getenv(ApprovedVariable); path != "" {
		approved, err := readApproved(path, f.Cluster)
		if err != nil {
			return err
		}
		if err := f.checkWithin(approved); err != nil {
			return err
		}
	}
	if path := os.Getenv(OutputVariable); path != "" {
		return Append(path, f)
	}
	return nil
}

func (f Forecast) checkWithin(approved Forecast) error {
	allowed := approved.Retired()
	more := slices.DeleteFunc(f.Retired(), func(name string) bool {
		_, isAllowed := slices.BinarySearch(allowed, name)
		return isAllowed
	})
	switch {
	case len(more) == 0:
		return nil
	case approved.Unplanned:
		return fmt.Errorf("the plan could not name the machines of %s, and %s would go; none of them was changed, so plan again, which now names them",
			f.Cluster, strings.Join(more, ", "))
	}
	return fmt.Errorf("%s has changed since the plan, and now %s would go too; none of its machines was changed, so plan again",
		f.Cluster, strings.Join(more, ", "))
}

// CheckRemoval refuses to destroy a cluster in an update whose approved plan did not say so.
func CheckRemoval(cluster string) error {
	path := os.Getenv(ApprovedVariable)
	if path == "" {
		return nil
	}
	approved, err := readApproved(path, cluster)
	if err != nil || approved.Removed {
		return err
	}
	return fmt.Errorf("the program no longer declares %s, which the plan kept; its machines stay, so plan again", cluster)
}

// readApproved returns an empty forecast, which approves nothing, for a cluster that the plan did not have.
func readApproved(path, cluster string) (Forecast, error) {
	all, err := ReadAll(path)
	for _, f := range all {
		if f.Cluster == cluster {
			return f, nil
		}
	}
	return Forecast{}, err
}
