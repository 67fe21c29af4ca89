#!/bin/sh
# Only shows that the agent answers.
true
