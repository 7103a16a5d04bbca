%% Stands in for CouchDB's own `snappy` module. In conda-forge's 3.3.1 that garbles a short pattern
%% that repeats, and compaction passes every id through it, whatever `file_compression` says.
-module(snappy).
-export([compress/1, decompress/1, uncompressed_length/1]).

%% On this exit CouchDB stores the term as it is.
compress(_) -> exit(snappy_nif_not_loaded).

%% What was compressed before still has to be read.
decompress(Packed) ->
    {Size, Elements} = varint(Packed),
    <<_:Size/binary>> = Plain = expand(Elements, <<>>),
    {ok, Plain}.

uncompressed_length(Packed) -> {ok, element(1, varint(Packed))}.

varint(<<0:1, Low:7, Rest/binary>>) -> {Low, Rest};
varint(<<1:1, Low:7, More/binary>>) ->
    {High, Rest} = varint(More),
    {High * 128 + Low, Rest}.

%% The low two bits of an element's first byte say whether it is a literal, or which kind of copy.
expand(<<>>, Out) -> Out;
expand(<<N:6, 0:2, Rest/binary>>, Out) when N < 60 -> literal(N + 1, Rest, Out);
expand(<<N:6, 0:2, Size:(N - 59)/little-unit:8, Rest/binary>>, Out) -> literal(Size + 1, Rest, Out);
expand(<<High:3, N:3, 1:2, Low, Rest/binary>>, Out) -> copy(N + 4, High * 256 + Low, Rest, Out);
expand(<<N:6, 2:2, Back:16/little, Rest/binary>>, Out) -> copy(N + 1, Back, Rest, Out);
expand(<<N:6, 3:2, Back:32/little, Rest/binary>>, Out) -> copy(N + 1, Back, Rest, Out).

literal(Size, Elements, Out) ->
    <<Bytes:Size/binary, Rest/binary>> = Elements,
    expand(Rest, <<Out/binary, Bytes/binary>>).

%% A copy that is longer than the way back repeats what it finds there.
copy(Size, Back, Rest, Out) ->
    Found = binary:part(Out, byte_size(Out) - Back, min(Size, Back)),
    Bytes = binary:copy(Found, Size div Back + 1),
    expand(Rest, <<Out/binary, Bytes:Size/binary>>).
