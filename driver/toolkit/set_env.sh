# shellcheck shell=bash
# Source this file to make aclsim the shell's ACL toolkit.
# Only Bash tells a sourced file its own path; other shells take the one it was installed under.
aclsim_root='@toolkitdir@'
if [ -n "${BASH_VERSION:-}" ]; then
    aclsim_root=$(dirname -- "$(readlink -f -- "${BASH_SOURCE[0]}")")
fi
eval "$("$aclsim_root/bin/aclsim" env)"
unset aclsim_root
