package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"
)

// prompt asks the person at the terminal.
type prompt struct {
	cmd   *cobra.Command
	yes   bool
	lines *bufio.Reader
}

func addYesFlag(cmd *cobra.Command) *prompt {
	p := &prompt{cmd: cmd}
	cmd.Flags().BoolVarP(&p.yes, "yes", "y", false, "do not ask")
	return p
}

// isPossible is false for a file or a pipe, from which no consent can come.
func (p *prompt) isPossible() bool {
	file, isFile := p.cmd.InOrStdin().(*os.File)
	return !isFile || term.IsTerminal(int(file.Fd()))
}

func (p *prompt) check() error {
	if !p.yes && !p.isPossible() {
		return errors.New("there is no terminal to confirm on; pass --yes")
	}
	return nil
}

func (p *prompt) confirm(question, answer string) error {
	if err := p.check(); err != nil || p.yes {
		return err
	}
	given, err := p.ask(fmt.Sprintf("\n%s Type %s to go on", question, answer))
	if err == nil && given != answer {
		err = errors.New("not confirmed, so nothing was changed")
	}
	return err
}

func (p *prompt) ask(question string) (string, error) {
	if p.lines == nil {
		p.lines = bufio.NewReader(p.cmd.InOrStdin())
	}
	line, err := p.await(question, func() (string, error) { return p.lines.ReadString('\n') })
	return strings.TrimSpace(line), err
}

// askSecret shows nothing of what is typed.
func (p *prompt) askSecret(question string) (string, error) {
	file, isFile := p.cmd.InOrStdin().(*os.File)
	if !isFile {
		return p.ask(question)
	}
	state, err := term.GetState(int(file.Fd()))
	if err != nil {
		return "", err
	}
	// An interrupt would leave the echo off.
	defer func() { _ = term.Restore(int(file.Fd()), state); p.cmd.PrintErrln() }()
	return p.await(question, func() (string, error) {
		secret, err := term.ReadPassword(int(file.Fd()))
		return string(secret), err
	})
}

// await lets an interrupt end a question.
func (p *prompt) await(question string, read func() (string, error)) (string, error) {
	p.cmd.PrintErr(question + ": ")
	answers := make(chan string, 1)
	go func() {
		defer close(answers)
		if answer, err := read(); err == nil {
			answers <- answer
		}
	}()
	select {
	case answer, given := <-answers:
		if given {
			return answer, nil
		}
	case <-p.cmd.Context().Done():
	}
	return "", errors.New("there was no answer, so nothing was changed")
}
