# make -f plain.mk
CFLAGS += $(shell pkg-config --cflags fastunwind)
LDLIBS += $(shell pkg-config --libs fastunwind)
CC := $(shell pkg-config --variable=fastunwind fastunwind) link -- $(CC)

app: app.o libshow.so
	$(CC) $(LDFLAGS) -o $@ app.o -L. -lshow -Wl,-rpath,'$$ORIGIN'

show.o: CFLAGS += -fPIC
libshow.so: show.o
	$(CC) $(LDFLAGS) -shared -o $@ show.o $(LDLIBS)
