#!/bin/sh
exec z3 "$(dirname "$0")/trigger-3c29da89.smt2"
