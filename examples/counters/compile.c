/* Compiles each Lua file named on the command line, without running it. */
#include <dropstat.h>
#include <lauxlib.h>
#include <stdio.h>

int main(int argc, char **argv) {
    lua_State *lua = luaL_newstate();
    int failed = 0;
    for (int i = 1; i < argc; i++) {
        dropstat_set_unit(argv[i]);
        if (luaL_loadfile(lua, argv[i]) != LUA_OK) {
            fprintf(stderr, "%s\n", lua_tostring(lua, -1));
            failed = 1;
        }
        lua_pop(lua, 1);
    }
    lua_close(lua);
    return failed;
}
