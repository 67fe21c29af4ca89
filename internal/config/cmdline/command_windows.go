package cmdline

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

func commandOf(pid int) (Command, error) {
	process, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, uint32(pid))
	if err != nil {
		return Command{}, err
	}
	defer func() { _ = windows.CloseHandle(process) }()
	// The answer is a string's header, followed by its text of at most 32,767 characters.
	answer := new(struct {
		header windows.NTUnicodeString
		text   [1 << 15]uint16
	})
	err = windows.NtQueryInformationProcess(process, windows.ProcessCommandLineInformation, unsafe.Pointer(answer), uint32(unsafe.Sizeof(*answer)), nil)
	if err != nil {
		return Command{}, err
	}
	args, err := windows.DecomposeCommandLine(answer.header.String())
	return Command{Args: args}, err
}
