<tool id="mlsupertree_check" name="mlsupertree check" version="@TOOL_VERSION@+galaxy@VERSION_SUFFIX@" profile="@PROFILE@" license="BSD-3-Clause">
    <description>the overlap and the names of trees, before they become one phylogeny</description>
    <macros>
        <import>macros.xml</import>
    </macros>
    <expand macro="requirements">
        <edam_operation>operation_2428</edam_operation>
    </expand>
    <command detect_errors="exit_code"><![CDATA[@CHECK@]]></command>
    <expand macro="manifest" datasets="trees"/>
    <inputs>
        <expand macro="trees"/>
        <expand macro="check_inputs"/>
    </inputs>
    <outputs>
        <expand macro="check_outputs"/>
    </outputs>
    <tests>
        <!-- A misspelt name is found -->
        <test expect_num_outputs="5">
            <param name="trees" value="inputs/synonyms.nwk" ftype="txt"/>
            <expand macro="assert_output" name="output" ftype="nhx">
                <has_n_lines n="5"/>
            </expand>
            <expand macro="assert_output" name="taxa" ftype="tabular">
                <has_line_matching expression="Belmix_minor\t5\t1\t.*"/>
            </expand>
            <expand macro="assert_output" name="sources" ftype="tabular">
                <has_line_matching expression="synonyms_1\t8\t.*"/>
            </expand>
            <expand macro="assert_output" name="similar_names" ftype="tabular">
                <has_line_matching expression="Corvel_rubr\tCorvel_rubra\t.*"/>
            </expand>
            <expand macro="assert_output" name="summary" ftype="json">
                <has_json_property_with_value property="num_taxa" value="11"/>
            </expand>
        </test>
        <!-- and mended -->
        <test expect_num_outputs="3">
            <param name="trees" value="inputs/synonyms.nwk" ftype="txt"/>
            <section name="reading">
                <param name="rename" value="inputs/side/synonyms_stk.txt" ftype="txt"/>
                <param name="taxon_pattern" value="^([^_ ]+)[_ ][a-z]+$"/>
                <param name="multi_copy" value="true"/>
            </section>
            <param name="extras" value="overlap,report"/>
            <expand macro="assert_output" name="output" ftype="nhx">
                <has_text text="Avora," n="4"/>
                <not_has_text text="MRP"/>
            </expand>
            <expand macro="assert_output" name="overlap" ftype="tabular">
                <has_line_matching expression="synonyms_1\tsynonyms_2\t7.*"/>
            </expand>
            <expand macro="assert_output" name="report" ftype="html">
                <has_text text="synonyms_5"/>
            </expand>
        </test>
        <!-- Each sample has one vote, without its burn-in -->
        <test expect_num_outputs="2">
            <param name="trees" value="inputs/mrbayes_running.t,inputs/base.nwk" ftype="data"/>
            <section name="reading">
                <param name="one_vote_per" value="file"/>
                <param name="burnin" value="25"/>
            </section>
            <param name="extras" value="sources"/>
            <expand macro="assert_output" name="sources" ftype="tabular">
                <has_line_matching expression="(gen.0|base_1)(\t[^\t]*){4}\t0\t.*" n="2"/>
                <has_line_matching expression="(gen.\d+|base_\d)(\t[^\t]*){4}\t0.25\t.*" n="8"/>
            </expand>
        </test>
        <!-- A tip that is far too long is named, and left out of its tree -->
        <test expect_num_outputs="2">
            <param name="trees" value="wrappers/contaminated.nwk" ftype="txt"/>
            <section name="conflict">
                <param name="prune_outliers" value="true"/>
            </section>
            <param name="extras" value="outliers"/>
            <expand macro="assert_output" name="output" ftype="nhx">
                <has_text text="c:" n="19"/>
            </expand>
            <expand macro="assert_output" name="outliers" ftype="tabular">
                <has_line_matching expression="contaminated_7\tc\t.*"/>
                <has_n_lines n="2"/>
            </expand>
        </test>
        <!-- A warning does not fail the job -->
        <test expect_num_outputs="2">
            <param name="trees" value="inputs/bad/disjoint.nwk" ftype="txt"/>
            <section name="advanced">
                <param name="seed" value="3"/>
            </section>
            <param name="extras" value="summary"/>
            <expand macro="assert_output" name="output" ftype="nhx">
                <has_text text="Avora_prima"/>
            </expand>
            <expand macro="assert_output" name="summary" ftype="json">
                <has_json_property_with_value property="num_groups" value="2"/>
                <has_json_property_with_value property="seed" value="3"/>
            </expand>
            <assert_stderr>
                <has_text text="Warning: "/>
            </assert_stderr>
        </test>
    </tests>
    <help><![CDATA[
**What it does**

Tells whether a set of trees overlaps enough to give one tree, finds names that may be one taxon, and
writes the trees as a search would read them. Run it first on trees from several studies.

@HELP_TOOLS@

@HELP_INPUTS@

**Reading the result**

- **Summary.** If ``num_groups`` is more than 1, the trees fall into groups that nothing joins, and a
  search will refuse them. Coverage is the share of quartets of taxa that some tree holds. Where it is
  low, many supertrees may fit equally well.
- **Taxa.** A taxon with an ``only_tree`` is in that one tree or study, and nothing tests its place.
- **Source trees.** Each one's overlap with the rest, and any earlier tree that it repeats.
- **Similar names.** Pairs that differ by case, a Latin ending, one letter or a suffix. Keep the rows
  that are true errors, and give them to any tool of the suite as the taxa to rename.
- **Cleaned trees.** They are renamed, mapped and collapsed as you asked, and carry their weights.
  They are plain Newick, and the other tools of this suite still know them by their names.

@HELP_OUTLIERS@
    ]]></help>
    <expand macro="citations"/>
</tool>
