#!/bin/sh
exec z3 "$(dirname "$0")/trigger-fb427d2e.smt2"
