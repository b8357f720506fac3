#!/bin/sh
exec z3 "$(dirname "$0")/trigger-f7d926b6.smt2"
