#!/bin/sh
exec z3 "$(dirname "$0")/trigger-afd6c420.smt2"
