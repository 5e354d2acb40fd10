# Turns the profile files named on the command line into the C table of built-in profiles.
BEGIN {
    print "#include \"devices/profiles/profile.h\""
    print "const profile_source profile_builtins[] = {"
}
FNR == 1 {
    name = FILENAME
    sub(/.*\//, "", name)
    sub(/\.profile$/, "", name)
    printf "%s{\"%s\", (const char *const[]){\n", (NR > 1 ? "NULL}},\n" : ""), name
}
{
    gsub(/["\\?]/, "\\\\&")
    print "\"" $0 "\","
}
END {
    print "NULL}},\n{NULL, NULL}};"
}
